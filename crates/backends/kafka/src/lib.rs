//! Hopwell's bus of clicks on Kafka.
