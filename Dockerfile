FROM python:3.11-slim AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/twosource \
    && /opt/twosource/bin/pip install --no-cache-dir --constraint constraints.txt ".[data,pdf]"

FROM python:3.11-slim
# PDF exports need these for scripts other than Latin, Greek and Cyrillic.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends fonts-noto-core fonts-noto-cjk \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/twosource /opt/twosource
RUN useradd --create-home --uid 10001 twosource && install -d -o twosource -m 700 /data
ENV PATH=/opt/twosource/bin:$PATH TWOSOURCE_DATA_DIR=/data HF_HOME=/data/models PYTHONUNBUFFERED=1
USER twosource
WORKDIR /data
VOLUME /data
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s CMD ["twosource", "health"]
ENTRYPOINT ["twosource"]
CMD ["serve"]
