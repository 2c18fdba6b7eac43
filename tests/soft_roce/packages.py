"""Fetches QEMU, a kernel and the RDMA tools from apt's sources, and unpacks them without installing anything."""

import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

from tools import CACHE, HERE, is_current, tool

ROOT = CACHE / "packages"
KERNEL = "linux-image-amd64"
PACKAGES = "qemu-system-x86 busybox-static iproute2 ibverbs-providers ibverbs-utils rdmacm-utils perftest"
FOR_BUILDING = "libibverbs-dev librdmacm-dev libibverbs1 librdmacm1"
PROGRAMS = "rdma ib_write_bw ib_read_bw ib_send_bw ib_atomic_bw ibv_ud_pingpong rping"
# In the order of loading.
MODULES = """virtio_ring virtio virtio_pci_modern_dev virtio_pci_legacy_dev virtio_pci failover net_failover virtio_net
crc32_generic udp_tunnel ip6_udp_tunnel configfs ib_core ib_uverbs iw_cm ib_cm rdma_cm rdma_ucm rdma_rxe"""
LIBRARIES = ROOT / "usr/lib/x86_64-linux-gnu"
ENVIRONMENT = {
    "PATH": f"{ROOT}/usr/bin:{ROOT}/bin:/usr/bin:/bin",
    "LD_LIBRARY_PATH": f"{LIBRARIES}:{ROOT}/lib/x86_64-linux-gnu",
    "QEMU_MODULE_DIR": f"{LIBRARIES}/qemu",
}


def one(pattern: str) -> Path:
    found = sorted(path for path in ROOT.glob(pattern) if path.is_file())
    assert found, f"the packages have no {pattern}"
    return found[0]


def apt(program: str, *arguments: str) -> str:
    """With lists of its own, since the machine's may be stale, and only root can renew those."""
    return tool(program, f"-oDir::State::Lists={ROOT}/lists", f"-oDir::Cache={ROOT}/lists/cache", *arguments, cwd=ROOT)


def fetch() -> None:
    shutil.rmtree(ROOT, ignore_errors=True)
    for folder in ["lists/partial", "lists/cache/archives/partial"]:
        (ROOT / folder).mkdir(parents=True)
    apt("apt-get", "update")
    assert apt("apt-cache", "policy", KERNEL), f"apt has no {KERNEL}: the guests need Debian's sources"
    kernel = re.findall(r"Depends: (linux-image-\S+)", apt("apt-cache", "depends", KERNEL))[0]
    # Those packages, and what else they need that is not installed.
    wanted = f"{PACKAGES} {FOR_BUILDING}".split()
    plan = apt("apt-get", "--simulate", "install", "--no-install-recommends", *wanted)
    apt("apt-get", "download", kernel, *{*wanted, *re.findall(r"^Inst (\S+)", plan, re.MULTILINE)})
    shutil.rmtree(ROOT / "lists")
    for archive in list(ROOT.glob("*.deb")):
        parts = ["./boot/vmlinuz-*", *(f"*/{name}.ko" for name in MODULES.split())]
        if archive.name.startswith(kernel):
            with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", archive], stdout=subprocess.PIPE) as unpacking:
                tool("tar", "-x", "--wildcards", *parts, cwd=ROOT, stdin=unpacking.stdout)
        else:
            tool("dpkg-deb", "--extract", archive, ROOT)
        archive.unlink()


@cache
def initramfs() -> Path:
    """The guests' file system."""
    with is_current(ROOT, PACKAGES, FOR_BUILDING, MODULES) as current:
        if not current:
            fetch()
    tree, archive = CACHE / "guest", CACHE / "initramfs.cpio"
    shutil.rmtree(tree, ignore_errors=True)

    def add(source: Path, place: str) -> None:
        (tree / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, tree / place)

    transfer = CACHE / "checked_transfer"
    flags = ["-O1", "-Wall", "-Wextra", "-Werror", "-isystem", f"{ROOT}/usr/include", f"-L{LIBRARIES}"]
    tool("cc", *flags, HERE / "checked_transfer.c", "-o", transfer, "-lrdmacm", "-libverbs", env=ENVIRONMENT)
    programs = [one(f"**/bin/{name}") for name in PROGRAMS.split()] + [transfer]
    for program in [*programs, one("**/bin/busybox")]:
        add(program, f"bin/{program.name}")
    # These two are opened at run time.
    opened = [one("**/librxe-rdmav*.so"), Path(tool("cc", "-print-file-name=libgcc_s.so.1").strip())]
    needed = re.findall(r"(/\S+) \(0x", tool("ldd", *programs, *opened, env=ENVIRONMENT))
    for library in {*opened, *map(Path, needed)}:
        add(library, f"{'lib64' if library.name.startswith('ld-') else 'lib'}/{library.name}")
    add(one("etc/libibverbs.d/rxe.driver"), "etc/libibverbs.d/rxe.driver")
    for order, name in enumerate(MODULES.split()):
        add(one(f"**/{name}.ko"), f"modules/{order:02}-{name}.ko")
    add(HERE / "init", "init")
    tool("sh", "-c", 'find . | bin/busybox cpio -o -H newc >"$0"', archive, cwd=tree)
    return archive
