# From the project's root: docker build --file app/whyflag/integrations/cortex/Dockerfile --tag whyflag-cortex:1 .
FROM python:3.11-slim
ENV PIP_NO_CACHE_DIR=1 PIP_CONSTRAINT=/opt/whyflag/constraints.txt PIP_ROOT_USER_ACTION=ignore
WORKDIR /opt/whyflag
COPY pyproject.toml constraints.txt README.md ./
COPY app app
COPY models models
RUN pip install --requirement app/whyflag/integrations/cortex/requirements.txt && pip install --no-deps .
ENTRYPOINT ["python", "-m", "whyflag.integrations.cortex.analyzer"]
