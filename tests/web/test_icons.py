import re

from tests.stack import ROOT

NAMED = re.compile(r'''(?:\bicon[ (]|symbol=|nav_link "[^"]+" "[^"]+" )"([a-z0-9-]+)"''')


def test_every_icon_that_a_page_names_is_in_the_sprite():
    sources = [*(ROOT / "templates").rglob("*.html"), *(ROOT / "static/js").rglob("*.js")]
    named = {name for path in sources for name in NAMED.findall(path.read_text(encoding="utf-8"))}
    sprite = (ROOT / "static/vendor/lucide/icons.svg").read_text(encoding="utf-8")
    assert "cctv" in named
    assert named <= set(re.findall(r'id="([^"]+)"', sprite))
