"""One profile for each rank of a job."""
import os
import pathlib

import pytest
from harness import SPROF, Profile, build, run, sprof

SOLVER = r"""
#include <mpi.h>
#include <time.h>
static volatile double sink;
__attribute__((noinline)) static void solve(int milliseconds)
{
    for (clock_t end = clock() + milliseconds * 1000; clock() < end;)
        for (int i = 0; i < 100000; i++)
            sink += 1;
}
int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    solve(200 * (rank + 1));
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
"""
# The job stays on this machine: shared memory between the ranks, and loopback to the launcher.
ONE_HOST = {"OMPI_ALLOW_RUN_AS_ROOT": 1, "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": 1,
            "OMPI_MCA_btl": "self,vader", "OMPI_MCA_pml": "ob1",
            "OMPI_MCA_oob_tcp_if_include": "lo"}


def test_open_mpi_gives_a_file_for_each_rank():
    run("mpicc", "-O2", "-g", "-xc", "-", "-o", "solver", stdin_text=SOLVER)
    job = run("mpirun", "--oversubscribe", "-n", 4, SPROF, "run", "-F", 1000, "-o", "prof.%r",
              "./solver", env=ONE_HOST)
    files = sorted(pathlib.Path().glob("prof.*"))
    assert [path.name for path in files] == ["prof.0", "prof.1", "prof.2", "prof.3"]
    for rank, path in enumerate(files):
        assert Profile(path).time_in("solve") == pytest.approx(200e6 * (rank + 1), rel=0.1)
    assert job.stderr.count(" samples, ") == 1 and "rank 3 is in prof.3" in job.stderr
    merged = sprof("report", *files).stdout
    assert all(word in merged for word in ("solve", "min", "mean", "max"))


def test_slurm_names_the_rank():
    sprof("run", "-o", "prof.%r.%h", build("cli/phases.c"), 20, env={"SLURM_PROCID": 17})
    assert Profile(f"prof.17.{os.uname().nodename}").json["runs"][0]["rank"] == 17


def test_ranks_that_were_given_one_name_do_not_push_each_other_out():
    for rank in range(3):
        sprof("run", "true", env={"SLURM_PROCID": rank, "SLURM_STEP_NUM_TASKS": 3})
    assert sorted(os.listdir()) == ["sprof.data.0", "sprof.data.1", "sprof.data.2"]


def test_nothing_is_mapped_from_a_network_file_system(tmp_path):
    for folder in "nfs", "local", "work":
        os.mkdir(folder)
    env = {"LD_PRELOAD": build("cli/seems_remote.c", "-shared", "-fPIC")}
    for temporary in "local", "nfs":
        result = sprof("run", "-q", "-o", "../nfs/prof", "sh", "-c",
                       f"{build('cli/phases.c')} 100; echo $SPROF_JOIN", cwd="work",
                       env={**env, "TMPDIR": tmp_path / temporary})
        assert "/nfs/" not in result.stdout
        assert ("/local/" in result.stdout) == (temporary == "local")
        assert Profile("nfs/prof").samples_in("early") > 0 and os.listdir("local") == []
