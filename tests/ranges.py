"""What a video player asks of a server, whichever store the file is in."""


def assert_serves_ranges(client, path, content):
    size = len(content)
    whole = client.get(path)
    assert (whole.status_code, whole.content, whole.headers["accept-ranges"]) == (200, content, "bytes")
    assert "x-oddframe-file" not in whole.headers
    assert whole.headers["x-content-type-options"] == "nosniff"
    assert client.head(path).headers["content-length"] == str(size)
    spans = {"0-": (0, size), "10-19": (10, 20), "-7": (size - 7, size), f"5-{size * 2}": (5, size)}
    for asked, (start, end) in spans.items():
        part = client.get(path, headers={"Range": f"bytes={asked}"})
        assert (part.status_code, part.content) == (206, content[start:end])
        assert part.headers["content-range"] == f"bytes {start}-{end - 1}/{size}"
    past = client.get(path, headers={"Range": f"bytes={size + 1}-"})
    assert (past.status_code, past.headers["content-range"]) == (416, f"bytes */{size}")
    assert client.get(path, headers={"If-None-Match": whole.headers["etag"]}).status_code == 304
    for version, status in ((whole.headers["etag"], 206), ('"another"', 200)):
        assert client.get(path, headers={"Range": "bytes=0-9", "If-Range": version}).status_code == status
