# For a member that runs only a validator. Also set image, and the validator's executorURL, ledgerID and account.
ledger:
  enabled: false
validator:
  enabled: true
