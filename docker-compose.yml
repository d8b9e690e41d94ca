# docker compose up: the service on 8000, Prometheus on 9090 and Grafana on 3000, all on loopback.
# --profile gpu adds a GPU service on 8001; --profile replicas adds two more behind nginx on 8080.
name: whyflag

x-whyflag: &whyflag
  build: {context: ., dockerfile: docker/Dockerfile, target: cpu}
  environment: &environment
    WHYFLAG_REDIS_URL: redis://redis:6379
    WHYFLAG_API_KEYS: ${WHYFLAG_API_KEYS:-}
  depends_on: [redis]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 35s  # past WHYFLAG_SHUTDOWN_SECONDS
  restart: unless-stopped

services:
  whyflag:
    <<: *whyflag
    ports: ["127.0.0.1:8000:8000"]

  gpu:
    <<: *whyflag
    profiles: [gpu]
    build: {context: ., dockerfile: docker/Dockerfile, target: gpu}
    ports: ["127.0.0.1:8001:8000"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  replica:
    <<: *whyflag
    profiles: [replicas]
    deploy: {replicas: 2}
    environment:
      <<: *environment
      FORWARDED_ALLOW_IPS: "*"  # only nginx reaches these, and it names the caller

  nginx:
    image: nginx:1.28-alpine
    profiles: [replicas]
    command: [nginx, -p, /scratch, -c, /config/nginx.conf, -g, "daemon off;"]
    volumes: ["./docker/nginx:/config:ro"]
    tmpfs: [/scratch]
    ports: ["127.0.0.1:8080:8080"]
    depends_on: [replica]
    restart: unless-stopped

  redis:
    image: redis:7.2-alpine
    command: [redis-server, --maxmemory, 256mb, --maxmemory-policy, allkeys-lru, --save, ""]
    restart: unless-stopped

  prometheus:
    image: prom/prometheus:v3.5.0
    volumes: ["./docker/prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"  # to view only
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/provisioning/dashboards/whyflag.json
    volumes: ["./docker/grafana/provisioning:/etc/grafana/provisioning:ro"]
    ports: ["127.0.0.1:3000:3000"]
    depends_on: [prometheus]
    restart: unless-stopped

volumes:
  prometheus:
