"""Reading issues from Linear and Jira Cloud."""
