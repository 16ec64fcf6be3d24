rules:
  secrets-outside-env:
    # The secrets are the caller's. A reusable workflow that named an environment would create one in every caller.
    ignore:
      - worker.yml
