# Cassandra with passwords, for which its image has no variable.

FROM cassandra:5.0
RUN sed -i s/AllowAllAuthenticator/PasswordAuthenticator/ /etc/cassandra/cassandra.yaml
COPY set-password.sh /usr/local/bin/
