"""What the image-text model chooses between. After a change, run `python -m benchmarks.prompt_vectors`."""

# A prompt's vector is the mean over these, which steadies it on pictures that are small or blurred.
TEMPLATES = ("cctv footage of {}.", "a blurry low resolution photo of {}.", "a photo of {}.")

_BY_CLASS = {
    "upright": "a person walking; a person standing; a pedestrian; a group of people walking; a person running; "
    "a person seen from above; the legs of a person; the head and shoulders of a person; "
    "the dark silhouette of a person walking; a person standing beside a suitcase; a person carrying a bag",
    "seated": "a person sitting; a person crouching; a person bending over; a person sitting beside a bag",
    "lying": "a person lying down; an unconscious person lying on their back; a person lying face down; "
    "a person who has collapsed; a person sleeping on the ground; a person sprawled on the pavement; "
    "a person curled up on their side",
    "cyclist": "a person riding a bicycle; a cyclist; a cyclist riding among pedestrians",
    "motorcyclist": "a person riding a motorcycle",
    "skateboarder": "a person riding a skateboard",
    "wheelchair": "a person in a wheelchair",
    "vehicle": "a car; a van; a truck; a bus; a train; a golf cart; the roof and windscreen of a car",
    "boat": "a boat; people paddling a boat",
    "animal": "a dog; a cat; a bird; a deer; a horse",
    "luggage": "a suitcase; a backpack; a handbag; a duffel bag; a cardboard box",
    "other": "a cartoon figure; a drawing of a stick figure; a coloured square; a pram; a trolley",
    # What moves or changes and is no thing.
    "nuisance": "a patch of light; the glare of headlights; a lit window; rain streaks; falling snow; "
    "an insect on the lens; a spider web; a blurry white line; leaves of a tree; branches against the sky; "
    "autumn foliage; ripples on water; clouds in the sky",
    # The empty scene, and whatever is too small or dark to make out.
    "unclear": "an empty street; an empty pavement; the ground; asphalt; a floor; a wall; a shadow on the ground; "
    "the shadow of a person; grass; a building; a blurry smudge; compression artifacts; darkness; a pole; a door; "
    "steps; a pile of rubbish; a manhole cover; road markings; a fence; bin bags; rubbish bags lying on the ground; "
    "litter lying on the pavement; a tree trunk; "
    "a deserted street at night; an abstract texture",
}
CLASSES = list(_BY_CLASS)
PROMPTS = [(name, prompt) for name, prompts in _BY_CLASS.items() for prompt in prompts.split("; ")]
