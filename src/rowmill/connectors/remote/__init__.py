"""Files on S3 and SFTP servers."""
