ARG BASE
FROM ${BASE}
ARG PIP_INDEX_URL
COPY . /tmp/build/
RUN ["/bin/bash", "/tmp/build/install.sh"]
