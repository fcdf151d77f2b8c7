"""Pages for those who run the site or a camera."""
