# The whole service: `docker compose up`. The API is at localhost:8000 and Kafka at localhost:9092.
# To publish the API to other machines: `LIVERANK_HOST=0.0.0.0 LIVERANK_TOKEN=... docker compose up`.
# More workers: `docker compose up --scale stream=4 --scale batch=4 --scale crawler=4`.
# With the change feed: `docker compose --profile feed up`.
name: liverank

x-servers: &servers
  LIVERANK_KAFKA: kafka:19092
  LIVERANK_REDIS: redis://redis:6379/0

x-liverank: &liverank
  build:
    context: .
    target: app
  environment:
    <<: *servers
    # For a Prometheus on this network. The port is not published.
    LIVERANK_MONITOR_HOST: 0.0.0.0
    LIVERANK_MONITOR_PORT: 9464
  healthcheck:
    test: [CMD, python, -Sc, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:9464/readyz')"]
    interval: 10s
    timeout: 10s
    start_period: 2m
  depends_on:
    kafka:
      condition: service_healthy
    redis:
      condition: service_healthy
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  logging: &bounded-logs
    driver: local

services:
  kafka:
    image: apache/kafka:4.4.0
    # The image drops its own configuration once any KAFKA_* variable is set, so this is all of it.
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_INTER_BROKER_LISTENER_NAME: CONTAINERS
      # A client goes on to the address that the broker advertises, so containers and the host each need their own.
      KAFKA_LISTENERS: CONTAINERS://:19092,HOST://:9092,CONTROLLER://127.0.0.1:9093
      KAFKA_ADVERTISED_LISTENERS: CONTAINERS://kafka:19092,HOST://127.0.0.1:9092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTAINERS:PLAINTEXT,HOST:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # liverank_cli/stack/kafka.py gives the reasons for the rest.
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS: 1
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_SHARE_COORDINATOR_STATE_TOPIC_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
      KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS: 3000
      KAFKA_OFFSETS_RETENTION_MINUTES: 5256000
      KAFKA_LOG_RETENTION_CHECK_INTERVAL_MS: 30000
      KAFKA_LOG_CLEANER_DEDUPE_BUFFER_SIZE: 33554432
    ports:
      - 127.0.0.1:9092:9092
    volumes:
      - kafka:/var/lib/kafka/data
    healthcheck:
      test: [CMD, /opt/kafka/bin/kafka-broker-api-versions.sh, --bootstrap-server, "kafka:19092"]
      interval: 10s
      timeout: 20s
      start_period: 2m
    restart: unless-stopped
    stop_grace_period: 30s
    logging: *bounded-logs

  redis:
    image: redis:8.2-alpine
    command: [redis-server, --save, "60", "1", --stop-writes-on-bgsave-error, "no", --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 3s
      timeout: 5s
      start_period: 2m
    restart: unless-stopped
    stop_grace_period: 30s
    logging: *bounded-logs

  stream:
    <<: *liverank
    command: [liverank, stream, worker]
    deploy:
      replicas: 2

  batch:
    <<: *liverank
    command: [liverank, batch, worker]
    deploy:
      replicas: 2

  crawler:
    <<: *liverank
    command: [liverank, crawl, worker, --archive, /home/liverank/archive]
    volumes:
      - archive:/home/liverank/archive

  feed:
    <<: *liverank
    profiles: [feed]
    command: [liverank, feed]

  api:
    <<: *liverank
    command: [liverank, serve, --host, 0.0.0.0, --allow-host, api]
    environment:
      <<: *servers
      LIVERANK_TOKEN: ${LIVERANK_TOKEN:-}
      LIVERANK_READ_TOKEN: ${LIVERANK_READ_TOKEN:-}
      # The same address as in `ports`. Unless it is loopback, the API does not start without a token.
      LIVERANK_PUBLISHED_AT: ${LIVERANK_HOST:-127.0.0.1}
    ports:
      - ${LIVERANK_HOST:-127.0.0.1}:8000:8000
    healthcheck:
      test: [CMD, python, -Sc, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 5s
      timeout: 10s
      start_period: 2m

  tests:
    profiles: [tests]
    build:
      context: .
      target: tests
    command: [pytest, tests/end_to_end]
    environment:
      <<: *servers
      LIVERANK_TEST_API: http://api:8000
    init: true

volumes:
  archive:
  kafka:
  redis:
