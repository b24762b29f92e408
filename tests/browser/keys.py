"""Keys for a gallery, which takes no verdict on a tile that is still loading."""

from playwright.sync_api import expect


def wait_for_tiles(root):
    expect(root).to_have_attribute("aria-busy", "false")


def press(root, *keys):
    """Press each key once the page is complete, and wait until the verdicts are saved."""
    for key in keys:
        wait_for_tiles(root)
        root.page.keyboard.press(key)
    expect(root.locator("[data-verdict=saving]")).to_have_count(0)
