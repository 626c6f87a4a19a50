"""What a person does with a repository: setting it up, its code map, and sharing notes."""
