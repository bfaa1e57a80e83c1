"""What `spark-submit.sh` does: pack the project, apply a file in `conf/`, and submit a job."""
