# Flink with Hopwell's job. The context is `deploy`.

FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /source
COPY flink/pom.xml .
COPY flink/src/main src/main
RUN mvn --batch-mode --quiet package

FROM flink:2.2-java17
USER root
RUN install -d -o flink -m 700 /var/lib/flink
COPY --from=build /source/target/hopwell-flink.jar /opt/flink/usrlib/
COPY compose/flink/kafka.properties /etc/hopwell/
USER flink
