"""The labels that a track or a segment can have. Nothing here loads torch."""

# Each label, and how a reason begins with it.
LABELS = {
    "person": "A person",
    "cyclist": "A cyclist",
    "motorcyclist": "A motorcyclist",
    "skateboarder": "A skateboarder",
    "wheelchair": "A person in a wheelchair",
    "vehicle": "A vehicle",
    "boat": "A boat",
    "animal": "An animal",
    "luggage": "A bag",
}
LABEL_NAMES: list[str | None] = [None, *LABELS]  # arrays hold a label as its place in this list
EMBEDDING = 128  # numbers that a track keeps of the encoder's 768
