# A demonstration: docker compose -f deploy/compose.yaml up --build, then open http://localhost:3000.
# Nothing in it asks for a password, so its ports are published on loopback only.
name: labelsieve

x-labelsieve: &labelsieve
  image: labelsieve
  pull_policy: never
  init: true
  volumes: [data:/data]
  environment:
    LABELSIEVE_BROKERS: kafka:9092
    LABELSIEVE_TOPIC: wine

x-after-setup: &after-setup
  depends_on:
    setup: { condition: service_completed_successfully }
  restart: unless-stopped

services:
  kafka:
    image: apache/kafka:4.1.1
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-topics.sh, --bootstrap-server, "kafka:9092", --list]
      interval: 10s
      timeout: 20s
      retries: 12

  # Writes the demo's pool and tables to the volume, and creates the topic.
  setup:
    <<: *labelsieve
    build: ..
    pull_policy: build
    entrypoint: [sh, -c, "labelsieve demo --save . && labelsieve produce incoming.csv --partitions 3"]
    depends_on:
      kafka: { condition: service_healthy }

  # Sends the demo's 2,820 incoming rows, a tenth of them mislabelled, again and again.
  feed:
    <<: [*labelsieve, *after-setup]
    entrypoint: [sh, -c, "while labelsieve produce incoming.csv --rate 500; do true; done"]

  labelsieve:
    <<: [*labelsieve, *after-setup]
    command: [run, --pool, model.pool, --arm, majority, --arm, consensus, --noise, "ncar:0.1"]
    healthcheck:
      test: [CMD, node, -e, "fetch('http://127.0.0.1:9464/readyz').then((answer) => process.exit(answer.ok ? 0 : 1))"]
      interval: 10s
      start_period: 30s

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes: ["./prometheus:/etc/prometheus:ro"]
    ports: ["127.0.0.1:9090:9090"]

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/labelsieve.json
    volumes:
      - ./grafana/datasources.yml:/etc/grafana/provisioning/datasources/labelsieve.yml:ro
      - ./grafana/providers.yml:/etc/grafana/provisioning/dashboards/labelsieve.yml:ro
      - ./grafana/labelsieve.json:/etc/grafana/dashboards/labelsieve.json:ro
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [prometheus]

volumes:
  data:
