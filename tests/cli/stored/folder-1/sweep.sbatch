#!/bin/sh
#SBATCH --job-name=weir-sweep
#SBATCH --array=1-2
#SBATCH --cpus-per-task=1
# Each task makes its share of the points, and the last to end writes sweep.csv. Submit it again to resume.
cd /data || exit 2
exec /usr/bin/weir sweep --out=. --backend=auto demo --seeds 3 --shard "$SLURM_ARRAY_TASK_ID/2" --jobs "${SLURM_CPUS_PER_TASK:-1}"
