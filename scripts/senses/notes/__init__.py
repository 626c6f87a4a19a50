"""What a note is: frontmatter, links, sections, OKF and secret rules. Pure functions, no I/O."""
