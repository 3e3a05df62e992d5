#!/bin/bash
# One sweep as a Slurm job array: each task runs a shard into a folder that all nodes share.
#
#   sbatch --array=1-8 sweep.sbatch FOLDER CASES... [FLAGS]
#   rnnbench report FOLDER --out sweep.html
#
# Submitting it again finishes what is left. To repeat only some tasks, give the total:
#
#   SHARDS=8 sbatch --array=3,5 sweep.sbatch FOLDER CASES... [FLAGS]
#
#SBATCH --job-name=rnnbench
#SBATCH --array=1-4
#SBATCH --time=02:00:00
#SBATCH --requeue
# Another job on the node would disturb the times.
#SBATCH --exclusive
# That brings all its CPUs, but not all its memory.
#SBATCH --mem=0
set -euo pipefail

folder=${1:?usage: sbatch --array=1-N sweep.sbatch FOLDER CASES... [FLAGS]}
shift
shard=${SLURM_ARRAY_TASK_ID:?submit this script with sbatch}
shards=${SHARDS:-$SLURM_ARRAY_TASK_COUNT}

mkdir -p "$folder"
exec "${RNNBENCH:-rnnbench}" run "$@" --shard "$shard/$shards" \
    --out "$folder/shard-$shard.jsonl" --resume
