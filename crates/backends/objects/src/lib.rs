//! A bucket or a directory, as a setting names it.
