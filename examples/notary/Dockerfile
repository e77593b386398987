ARG BASE_IMAGE=alpine:3
FROM ${BASE_IMAGE}
RUN command -v curl && command -v jq || apk add --no-cache curl jq
COPY contract.sh /
CMD ["sh", "/contract.sh"]
