"""The recorded releases."""

import json
import tarfile

from tests.released.observe import HERE
from tests.support.home import Home


class Release:
    def __init__(self, name):
        self.name, self.folder = name, HERE / name
        self.settings = (self.folder / "settings.toml").read_text()
        self.stored = json.loads((self.folder / "stored.json").read_text())
        self.interface = json.loads((self.folder / "interface.json").read_text())

    def home(self, folder):
        home = Home(folder, self.settings)
        with tarfile.open(self.folder / "home.tar.xz") as archive:
            archive.extractall(home.path, filter="data")
        return home


FIRST, SECOND = RELEASES = Release("first"), Release("second")
