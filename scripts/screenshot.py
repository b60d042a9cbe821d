"""Remakes docs/report.png from the offline demo's HTML report. It needs Chromium or Chrome."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

PICTURE = Path(__file__).parent.parent / "docs" / "report.png"
QUESTION = "What should I know about the Larkmouth Bridge?"
BROWSERS = ("chromium", "chromium-browser", "google-chrome")
FLAGS = (
    "--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking",
    "--disable-component-update", "--disable-sync", "--hide-scrollbars",
    "--window-size=800,900", "--force-device-scale-factor=1.5",
)  # fmt: skip
SHOWN_PIXELS = 950  # from the top, which leaves out the list of sources


def main() -> None:
    browser = next(filter(None, map(shutil.which, BROWSERS)), None)
    if browser is None:
        sys.exit(f"No browser was found: put one of {', '.join(BROWSERS)} on the PATH.")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # whom Chromium's sandbox refuses
    with tempfile.TemporaryDirectory() as scratch:
        page, shot = Path(scratch, "report.html"), Path(scratch, "report.png")
        ask = ["ask", "--mock", "--method", "angles", "--out", str(page), QUESTION]
        subprocess.run(
            [sys.executable, "-m", "twosource.bots.cli", *ask],
            env=os.environ | {"TWOSOURCE_DATA_DIR": scratch},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            check=True,
        )
        flags = [*FLAGS, f"--user-data-dir={scratch}/profile", f"--screenshot={shot}"]
        flags += ["--no-sandbox"] if is_root else []
        subprocess.run([browser, *flags, page.as_uri()], check=True)
        with Image.open(shot) as image:
            top = image.convert("RGB").crop((0, 0, image.width, SHOWN_PIXELS))
        top.quantize(128).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
