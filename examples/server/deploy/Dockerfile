# From the root of the repository:
#   docker build -f examples/server/deploy/Dockerfile -t arena .
FROM golang:1.26 AS build
COPY . /takt
RUN CGO_ENABLED=0 go -C /takt/examples/server build -trimpath -o /server .

FROM scratch
COPY --from=build /server /server
# To verify a store that is reached over TLS.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
USER 65532
EXPOSE 7777/udp 7778
ENTRYPOINT ["/server", "-listen", ":7777", "-metrics", ":7778", "-matches", "0"]
