"""What the action asks apt for, and what it builds. tests/install.sh runs what it installs."""

import shutil

from action_support import SCRIPTS, ActionTest


class Install(ActionTest):
    def plan_install(self, **variables: str) -> str:
        (self.root / "make").write_text(f'#!/bin/sh\nexec {shutil.which("make")} -n "$@"\n')
        (self.root / "make").chmod(0o755)
        return self.run_command(
            SCRIPTS / "install.sh",
            GITHUB_PATH=str(self.root / "path"),
            GITHUB_ENV=str(self.root / "env"),
            **variables,
        )

    def test_it_takes_only_what_a_gate_needs_and_none_of_the_jobs_flags(self) -> None:
        planned = self.plan_install(CFLAGS="-DFOR_THE_KERNEL")
        for part in ("libglib2.0-dev", "bin/rnnbench", "worker.so", "corners.cases", "rnnbench.h"):
            self.assertTrue(part in planned, part)
        packages = ("libopenblas", "libdnnl", "libcriterion", "gnuplot-nox")
        for part in (*packages, "blas.so", "FOR_THE_KERNEL"):
            self.assertFalse(part in planned, part)

    def test_emulation_brings_qemu_and_the_workers_of_its_cpus(self) -> None:
        planned = self.plan_install(INPUT_EMULATE="nehalem,rvv256")
        for part in ("qemu-user", "gcc-riscv64-linux-gnu", "worker-riscv64"):
            self.assertTrue(part in planned, part)
        self.assertFalse("worker-aarch64" in planned)
