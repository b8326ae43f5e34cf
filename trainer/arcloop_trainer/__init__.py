"""Training, promotion, selection and the jobs that run them."""
