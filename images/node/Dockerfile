ARG BASE
FROM ${BASE}
ARG MIRROR
COPY . /tmp/build/
RUN ["/bin/bash", "/tmp/build/install.sh"]
ENV container=docker
CMD ["/usr/local/sbin/respray-wait"]
