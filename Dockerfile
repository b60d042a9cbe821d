FROM python:3.11-slim AS build
WORKDIR /src
COPY . .
RUN python -m venv /opt/twosource \
    && /opt/twosource/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/twosource /opt/twosource
RUN useradd --create-home --uid 10001 twosource && install -d -o twosource -m 700 /data
ENV PATH=/opt/twosource/bin:$PATH TWOSOURCE_DATA_DIR=/data HF_HOME=/data/models PYTHONUNBUFFERED=1
USER twosource
WORKDIR /data
VOLUME /data
ENTRYPOINT ["twosource"]
CMD ["serve"]
