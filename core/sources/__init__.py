"""Where code comes from: folders, git revisions and URLs, archives and releases."""
