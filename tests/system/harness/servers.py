"""The disks of Pinot servers and clusters, laid out as in contrib/sample."""

import fcntl
from dataclasses import dataclass
from pathlib import Path

from harness.programs import run


def unpack_once(archive, directory):
    """Unpacks into `directory`, unless this or a parallel worker already did."""
    with open(f"{directory}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not directory.exists():
            partial = Path(f"{directory}.partial")
            partial.mkdir(exist_ok=True)
            run("tar", "--no-same-owner", "-xf", archive, "-C", partial)
            partial.rename(directory)
    return directory


def copy_tree(source, destination):
    """Unlike shutil.copytree, keeps sparse files sparse."""
    run("cp", "-aT", source, destination)
    return destination


@dataclass(frozen=True)
class Server:
    """`root` holds the data directory, `index`, and the tier directories."""

    root: Path
    name: str = "server-0"

    @property
    def data(self):
        return self.root / "index"

    @property
    def pinot_root(self):
        """`root` as the .tier files spell it."""
        return f"/var/pinot/{self.name}"

    @property
    def path_map(self):
        return f"--path-map={self.pinot_root}={self.root}"

    @property
    def source(self):
        """The arguments that name this server to a command: segstat("report", *server.source)."""
        return [self.path_map, self.data]

    def copy_to(self, root):
        return Server(copy_tree(self.root, root), self.name)


@dataclass(frozen=True)
class Cluster:
    root: Path

    @property
    def servers(self):
        return [Server(path, path.name) for path in sorted(self.root.glob("server-?"))]

    @property
    def answers(self):
        """Pinot's own: controller/TABLE/*.json and server-N/TYPED_TABLE/*.json."""
        return self.root / "answers"

    @property
    def path_map(self):
        return f"--path-map=/var/pinot={self.root}"

    @property
    def sources(self):
        return [self.path_map, *(server.data for server in self.servers)]

    def copy_to(self, root):
        return Cluster(copy_tree(self.root, root))
