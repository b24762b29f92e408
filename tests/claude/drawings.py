"""Images and PDFs with coloured marks in known places."""

import numpy as np
from PIL import Image

from tests.claude.mock_api import COLOURS

STANDARD, HIGH = "claude-haiku-4-5", "claude-opus-5"


def marked(size, *boxes):
    """A white image with a red, a green and a blue box."""
    image = Image.new("RGB", size, "white")
    for colour, box in zip(COLOURS.values(), boxes, strict=False):
        image.paste(colour, box)
    return image


def write_pdf(path, pages):
    """Each page is (its dictionary's geometry, a red box as left, bottom, right, top in user space)."""
    objects = ["<</Type/Catalog/Pages 2 0 R>>", ""]
    for geometry, (left, bottom, right, top) in pages:
        drawing = f"1 0 0 rg {left} {bottom} {right - left} {top - bottom} re f"
        objects.append(f"<</Type/Page/Parent 2 0 R {geometry}/Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(drawing)}>>\nstream\n{drawing}\nendstream")
    kids = " ".join(f"{number} 0 R" for number in range(3, len(objects), 2))
    objects[1] = f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, text in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{text}\nendobj\n"
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF\n"
    path.write_bytes((body + table + trailer).encode())
    return path


def assert_near(found, expected, within=0.0):
    np.testing.assert_allclose(np.asarray(found), np.array(expected, float), rtol=0, atol=within, strict=True)
