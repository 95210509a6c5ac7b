"""The routes under /api/v1, by subject. A name is never part of a path, as it may hold a /."""
