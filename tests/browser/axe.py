"""Accessibility checks by axe-core 4.14.1, which is vendored beside this file."""

from pathlib import Path

AXE = Path(__file__).parent / "vendor" / "axe-core" / "axe.min.js"

FIND_VIOLATIONS = """async () => {
    const { violations } = await axe.run(document, { preload: false, resultTypes: ["violations"] });
    return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}\\n${node.failureSummary}`));
}"""


def assert_accessible(page):
    """The page as it stands, open dialogs included, breaks none of axe's rules in either theme."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text(encoding="utf-8"))
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        violations = page.evaluate(FIND_VIOLATIONS)
        assert not violations, f"{page.url} in the {theme} theme:\n\n" + "\n\n".join(violations)
