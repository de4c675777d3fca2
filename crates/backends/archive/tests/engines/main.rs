//! Against an S3 server.
