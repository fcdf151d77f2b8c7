"""A tus client, small enough to misbehave. `client` is an httpx client based at /api/v1/."""

import base64

TUS = {"Tus-Resumable": "1.0.0"}
BYTES = TUS | {"Content-Type": "application/offset+octet-stream"}


def begin(client, camera, length, name="clip.mp4", purpose="review", **headers):
    metadata = {"filename": name, "camera": str(camera), "purpose": purpose}
    encoded = ",".join(f"{key} {base64.b64encode(value.encode()).decode()}" for key, value in metadata.items())
    return client.post("uploads/", headers=TUS | {"Upload-Length": str(length), "Upload-Metadata": encoded} | headers)


def address_of(answer):
    return answer.raise_for_status().headers["Location"].removeprefix("/api/v1/")


def patch(client, address, offset, content):
    return client.patch(address, headers=BYTES | {"Upload-Offset": str(offset)}, content=content)


def offset_of(client, address):
    return int(client.head(address, headers=TUS).raise_for_status().headers["Upload-Offset"])
