"""Formulas, samples and folds: from columns to the matrices that models share."""
