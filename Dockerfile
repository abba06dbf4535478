# docs/deploying.md gives the flags that pass the InfiniBand devices in.
FROM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=development
RUN deploy/build.sh "$VERSION" /heddle

FROM scratch
COPY --from=build /heddle /usr/bin/heddle
ENV PATH=/usr/bin
VOLUME /var/lib/heddle
EXPOSE 7420 7421
ENTRYPOINT ["/usr/bin/heddle"]
CMD ["serve"]
