"""Dragging files and folders onto a page, as from a file manager."""


def drop(page, target, *paths):
    target.scroll_into_view_if_needed()
    box = target.bounding_box()
    drag = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
    where = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2, "data": drag}
    session = page.context.new_cdp_session(page)
    for step in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": step, **where})
    session.detach()
