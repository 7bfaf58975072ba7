# Written once by `pinlag serve`; edits are kept.
telemetry:
  enabled: false
nux:
  enabled: false
# pinlag's own lock keeps writers apart. With room for several runs, one that was killed blocks no other.
concurrency:
  runs:
    max_concurrent_runs: 3
run_monitoring:
  enabled: true
  max_runtime_seconds: 3600
# Of the schedules' and sensors' ticks. pinlag thins the runs itself.
retention:
  schedule:
    purge_after_days: 30
  sensor:
    purge_after_days:
      skipped: 7
      failure: 30
