"""A device port over tt-umd, Tenstorrent's driver library. It has run on ttsim, and never on a card."""

from __future__ import annotations

import json
import os
import tempfile
from pathlib import Path
from typing import Literal

from .errors import UnavailableError

try:
    import tt_umd
except ModuleNotFoundError as missing:
    raise ModuleNotFoundError("tt_graph.umd needs tt-umd: pip install tt-umd", name="tt_umd") from missing


def _soc_descriptor(arch: str) -> dict[str, object]:
    """tt-umd's own knowledge of a chip, in the form of the file that it reads."""
    soc = tt_umd.SocArchDescriptor(tt_umd.ARCH.from_str(arch))
    cores = {
        "arc": soc.firmware_cores,
        "pcie": soc.pcie_cores,
        "eth": soc.eth_cores,
        "functional_workers": soc.tensix_cores,
        "router_only": soc.router_cores,
        "security": soc.security_cores,
        "l2cpu": soc.l2cpu_cores,
    }
    plain = ["worker_l1_size", "eth_l1_size", "dram_bank_size", "noc0_x_to_noc1_x", "noc0_y_to_noc1_y"]
    return {
        "arch_name": arch.upper(),
        "grid": {"x_size": soc.grid_size.x, "y_size": soc.grid_size.y},
        "dram": [[f"{core.x}-{core.y}" for core in bank] for bank in soc.dram_cores],
        **{kind: [f"{core.x}-{core.y}" for core in places] for kind, places in cores.items()},
        **{key: getattr(soc, key) for key in plain},
    }


class Cluster:
    """The chips that tt-umd discovers. Compile for its `machine`, and give it to Program.open as the `port`."""

    def __init__(
        self,
        simulator: str | os.PathLike[str] | None = None,
        arch: Literal["wormhole_b0", "blackhole"] = "wormhole_b0",
    ) -> None:
        """Opens this host's cards, or else `simulator`, a ttsim library for `arch`, in this process."""
        self._folder = tempfile.TemporaryDirectory(prefix="tt-graph-")
        options, soc = tt_umd.TopologyDiscoveryOptions(), ""
        if simulator is not None:
            options.simulation, soc = self._simulation(Path(simulator), arch)
            # tt-umd times the heartbeat by the host's clock, which a simulator on a busy host does not keep up with.
            options.eth_fw_heartbeat_failure = tt_umd.TopologyDiscoveryOptions.Action.IGNORE
        try:
            descriptor, self._devices = tt_umd.TopologyDiscovery.discover(options, tt_umd.IODeviceType.PCIe, soc)
        except tt_umd.error.UmdBaseException as error:
            raise UnavailableError(f"tt-umd: {str(error).splitlines()[0]}") from error
        if not self._devices:
            raise UnavailableError("tt-umd finds no Tenstorrent card")
        if not all(device.get_noc_translation_enabled() for device in self._devices.values()):
            raise UnavailableError("a chip has NoC translation turned off, and tt-graph needs it")
        self._written: dict[int, tuple[int, int]] = {}
        self._clock = None
        if simulator is not None:
            device = next(device for device in self._devices.values() if not device.is_remote())
            workers = device.get_soc_descriptor().get_cores(tt_umd.CoreType.TENSIX, tt_umd.CoordSystem.TRANSLATED)
            self._clock = device, workers[0]
        self.machine = descriptor.serialize_to_file(os.path.join(self._folder.name, "cluster.yaml"))

    def _simulation(self, library: Path, arch: str) -> tuple[tt_umd.SimulationDiscoveryOptions, str]:
        """tt-umd looks for a description of the chip beside the library, where ttsim's releases have none."""
        if not library.is_file():
            raise UnavailableError(f"{library}: there is no such file; expected a ttsim library")
        link, soc = Path(self._folder.name, "libttsim.so"), os.path.join(self._folder.name, "soc_descriptor.yaml")
        link.symlink_to(library.resolve())
        Path(soc).write_text(json.dumps(_soc_descriptor(arch)))
        simulation = tt_umd.SimulationDiscoveryOptions()
        simulation.simulator_path = str(link)
        return simulation, soc

    def read(self, chip: int, x: int, y: int, address: int, size: int, /) -> bytes:
        return self._devices[chip].noc_read(x, y, address, size)

    def write(self, chip: int, x: int, y: int, address: int, data: bytes, /) -> None:
        self._devices[chip].noc_write(x, y, address, data)
        self._written[chip] = x, y

    def wait(self, clocks: int, /) -> None:
        """A read returns after the writes before it. A card's time passes by itself, ttsim's with each read."""
        while self._written:
            chip, (x, y) = self._written.popitem()
            self._devices[chip].noc_read32(x, y, 0)
        if self._clock:
            device, core = self._clock
            for _ in range(clocks):
                device.noc_read32(core.x, core.y, 0)
