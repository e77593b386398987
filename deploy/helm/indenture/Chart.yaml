apiVersion: v2
name: indenture
description: Smart contracts in any language, run as pods against a tamper-evident ledger in Postgres.
type: application
version: 2.0.0
kubeVersion: ">=1.30.0-0"
