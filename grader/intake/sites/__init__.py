"""How each course site lays out its download. Each module has `read(listing) -> Download`."""
