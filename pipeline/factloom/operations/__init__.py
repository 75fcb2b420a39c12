"""The steps of each verb that is more than a look-up."""
