# Every setting is in docs/configuration.md. Secrets go in the Secret "labelsieve", as LABELSIEVE_SASL_PASSWORD and so on.
brokers: kafka:9092
topic: labels
pool: /pool/labels.pool
rule: auto
