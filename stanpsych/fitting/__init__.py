"""The recipe that joins the stages; the Fit object; saving and loading."""
