"""SigLIP: one space for views of models, photos and words."""
