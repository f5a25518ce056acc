# `datenorm up` deploys this file to its own server. For any other server:
#   prefect work-pool create datenorm --type process
#   prefect deploy --all
# Parameters that are edited on a deployment's page last until this file changes.
name: datenorm

deployments:
  - name: incoming
    description: Cleans the files that are new or changed.
    entrypoint: flows/clean.py:clean_incoming
    parameters:
      inputs: [data/incoming]
      output: data/cleaned
      model: models:/datenorm@champion
      quiet_seconds: 10
    schedules:
      - {cron: "*/5 * * * *", timezone: UTC, slug: every-five-minutes}
    # A run that finds another one still going waits its turn.
    concurrency_limit: {limit: 1, collision_strategy: ENQUEUE}
    work_pool: {name: datenorm}

  - name: weekly
    description: Generates, encodes, trains and evaluates, and promotes the new model only if it is better.
    entrypoint: flows/train.py:train
    schedules:
      - {cron: "0 3 * * 0", timezone: UTC, slug: sunday-night}
    concurrency_limit: {limit: 1, collision_strategy: ENQUEUE}
    work_pool: {name: datenorm}
