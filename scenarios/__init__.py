"""Trials of the product's wording: a model gets a user's request, and the vault is judged afterwards."""
